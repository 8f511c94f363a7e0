"""Any text as LaTeX that pdflatex sets with its default fonts and no packages."""

import re
import unicodedata

_LOWER = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi o pi rho "
    "varsigma sigma tau upsilon varphi chi psi omega"
)
_UPPER = (
    "A B Gamma Delta E Z H Theta I K Lambda M N Xi O Pi P Sigma Sigma T Upsilon Phi X Psi Omega"
)
GREEK = {
    chr(ord(first) + offset): f"\\{name}" if len(name) > 1 else name
    for first, names in (("α", _LOWER), ("Α", _UPPER))
    for offset, name in enumerate(names.split())
} | {"ϵ": r"\epsilon", "ϕ": r"\phi", "ϑ": r"\vartheta"}

#: Characters that the text fonts lack, in math mode.
MATH = GREEK | {
    "<": "<", ">": ">", "|": "|", "$": r"\$", "\\": r"\backslash", "{": r"\lbrace",
    "}": r"\rbrace", "−": "-", "×": r"\times", "·": r"\cdot", "±": r"\pm", "≤": r"\le",
    "≥": r"\ge", "≠": r"\ne", "≈": r"\approx", "∞": r"\infty", "→": r"\to", "←": r"\leftarrow",
    "↔": r"\leftrightarrow", "⇒": r"\Rightarrow", "∈": r"\in", "°": r"^\circ", "′": "'",
    "√": r"\surd", "∅": r"\emptyset", "§": r"\S", "¹": "^1", "²": "^2", "³": "^3",
}  # fmt: skip

_TEXT = {
    "#": r"\#", "%": r"\%", "&": r"\&", "_": r"\_", "~": r"\~{}", "^": r"\^{}", '"': "''",
    "`": "{`}", "[": "{[}", "]": "{]}", "*": "{*}", "ß": r"\ss{}", "æ": r"\ae{}", "Æ": r"\AE{}",
    "œ": r"\oe{}", "Œ": r"\OE{}", "ø": r"\o{}", "Ø": r"\O{}", "ł": r"\l{}", "Ł": r"\L{}",
    "ı": r"\i{}", "–": "{--}", "—": "{---}", "‘": "{`}", "’": "'", "“": "``", "”": "''",
    "…": r"\dots{}", "¡": "!`", "¿": "?`",
}  # fmt: skip

#: Combining marks, as the letters of LaTeX's accent commands.
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327\u0331",
        "`'^~=u.\"rHvdcb",
        strict=True,
    )
)


def escaped(text: str) -> str:
    r"""`text` for text mode. A character that the fonts lack is shown by its code point.

    >>> print(escaped("50% of Zoë's α_1 中"))
    50\% of Zo\"{e}'s \ensuremath{\alpha}\_1 {[U+4E2D]}
    """
    letters = "".join(map(_character, unicodedata.normalize("NFC", text)))
    return re.sub(r"(?<![{-])-(?=-)|(?<=--)-(?=-)", "-{}", letters)


def typewritten(text: str) -> str:
    """`text` in the typewriter font, which has every ASCII character in its own place."""
    by_code = {c: rf"\symbol{{{ord(c)}}}" for c in '\\{}$&#^_%~"<>|[]`'} | {"'": r"\symbol{13}"}
    letters = (by_code.get(c) or _character(c) for c in unicodedata.normalize("NFC", text))
    return rf"\texttt{{{''.join(letters)}}}"


def _character(character: str) -> str:
    if character in _TEXT:
        return _TEXT[character]
    if character in MATH:
        return rf"\ensuremath{{{MATH[character]}}}"
    if character.isspace():
        return " "
    if character.isascii() and character.isprintable():
        return character
    base, *marks = list(unicodedata.normalize("NFD", character))
    if marks and base.isascii() and base.isalpha() and all(mark in _ACCENTS for mark in marks):
        letter = r"\i" if base == "i" and _ACCENTS[marks[0]] not in "dcb" else base
        for mark in marks:
            letter = f"\\{_ACCENTS[mark]}{{{letter}}}"
        return letter
    alike = unicodedata.normalize("NFKC", character)
    return escaped(alike) if alike != character else f"{{[U+{ord(character):04X}]}}"
