"""How much an .osm.pbf file unpacks to, which osmium neither tells nor limits.

The file is a row of blocks. Each has a four-byte length, a BlobHeader of that length, and a Blob. Both are Protocol
Buffers messages.
"""

import io

DATASIZE = 3  # the field of a BlobHeader that gives its Blob's length
RAW_SIZE = 2  # the field of a Blob that gives its length once unpacked
LENGTH_DELIMITED = 2  # the wire type of every field here that is not a number
MOST_FIELDS = 4  # in either message
MOST_VARINT_BYTES = 10


def unpacked_bytes(data: bytes) -> int:
    """The sum that the blocks declare, and that osmium holds them to. It ends at a block that has no Blob."""
    file = io.BytesIO(data)
    total = 0
    while True:
        header = file.read(int.from_bytes(file.read(4)))
        blob = file.read(min(_number_in(header, DATASIZE), len(data)))
        if not blob:
            return total
        total += max(_number_in(blob, RAW_SIZE), len(blob))


def _number_in(message: bytes, wanted_field: int) -> int:
    """The value of a field, or 0 if the message lacks it."""
    file = io.BytesIO(message)
    for _field in range(MOST_FIELDS):
        field, wire_type = divmod(_varint(file), 8)
        value = _varint(file)
        if field == wanted_field:
            return value
        if wire_type == LENGTH_DELIMITED:
            file.seek(min(value, len(message)), io.SEEK_CUR)
    return 0


def _varint(file: io.BytesIO) -> int:
    value = 0
    for index in range(MOST_VARINT_BYTES):
        byte = int.from_bytes(file.read(1))
        value |= (byte & 0x7F) << 7 * index
        if byte < 0x80:
            break
    return value
