"""Text, Markdown, JSON, CSV and LaTeX. It consumes results and computes nothing."""
