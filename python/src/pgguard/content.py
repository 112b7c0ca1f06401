"""A chat message's content, which is either a string or a list of typed parts."""


def text_of(content: object) -> str | None:
    """The parts that are the answer, joined. None if there are none, or if the rest would be only half of it."""
    if not isinstance(content, list):
        return content if isinstance(content, str) else None
    texts = []
    for part in content:
        match part:
            case {"type": "refusal"}:
                return None
            case {"thought": True}:
                pass
            case {"type": "text" | "output_text", "text": str(text)} | str(text):
                texts.append(text)
            case {"type": "text" | "output_text"}:
                return None
    return "".join(texts) if texts else None
