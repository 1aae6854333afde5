"""Protocol buffers by field number, for messages whose schema is not published."""

from collections import defaultdict

_FIXED_BYTES = {1: 8, 5: 4}


class Message:
    """Raises a `LookupError` for bytes that are no message. Of a field that repeats, the last value counts."""

    def __init__(self, data: bytes) -> None:
        self.fields: dict[int, list[int | bytes]] = defaultdict(list)
        position = 0

        def number() -> int:
            nonlocal position
            value = 0
            for shift in range(0, 70, 7):
                byte, position = data[position], position + 1
                value |= (byte & 0x7F) << shift
                if byte < 0x80:
                    break
            return value

        while position < len(data):
            field, kind = divmod(number(), 8)
            if kind == 0:
                self.fields[field].append(number())
            else:
                size = number() if kind == 2 else _FIXED_BYTES[kind]
                position += size
                if position > len(data):
                    raise LookupError("a field is cut off")
                self.fields[field].append(data[position - size : position])

    def has(self, number: int) -> bool:
        return bool(self.fields[number])

    def values(self, number: int) -> list[bytes]:
        return [value for value in self.fields[number] if isinstance(value, bytes)]

    def texts(self, number: int) -> tuple[str, ...]:
        return tuple(value.decode(errors="replace") for value in self.values(number))

    def text(self, number: int) -> str:
        return "".join(self.texts(number)[-1:])

    def children(self, number: int) -> list["Message"]:
        return [Message(value) for value in self.values(number)]

    def child(self, *numbers: int) -> "Message":
        """Empty where a level is missing."""
        message = self
        for number in numbers:
            message = Message(b"".join(message.values(number)))
        return message


def field(number: int, *parts: bytes) -> bytes:
    """One that holds text or a message."""
    body = b"".join(parts)
    return _varint(number * 8 + 2) + _varint(len(body)) + body


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + _varint(value >> 7)
