"""Users' text made safe for a terminal and for XML."""

# Controls become their pictures, as ␛ for Escape. What has none, and cannot be shown or encoded, becomes �.
_UNSAFE = [*range(0x7F, 0xA0), *range(0x202A, 0x202F), *range(0x2066, 0x206A), *range(0xD800, 0xE000), 0xFFFE, 0xFFFF]
_VISIBLE = {code: 0x2400 + code for code in range(0x20) if chr(code) not in "\t\n"} | dict.fromkeys(_UNSAFE, 0xFFFD)


def printable(text: str) -> str:
    return text.translate(_VISIBLE)
