"""What the verbs return, and what each result says as a document."""
