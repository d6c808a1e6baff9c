"""Write made-up samples in each device's format. A writer takes pieces of (microseconds, mg) and yields bytes."""

import io
import struct
import zipfile
from datetime import UTC, datetime
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv, parquet

START = int(datetime(2026, 6, 14, 6, tzinfo=UTC).timestamp()) * 10**6
BANNER = """------------ Data File Created By ActiGraph GT3X+ ActiLife v6 date format {pattern} at {rate} Hz -----------
Serial Number: MOS0000000000
Start Time 06:00:00
Start Date {date}
Epoch Period (hh:mm:ss) 00:00:00
--------------------------------------------------
"""
ACTIGRAPH = BANNER.format(pattern="M/d/yyyy", rate=100, date="6/14/2026")
ACTIGRAPH_NAMES = "Accelerometer X,Accelerometer Y,Accelerometer Z\n"
GENEACTIV = "Device Type,GENEActiv\nMeasurement Frequency,100 Hz\nTime Zone,GMT +00\n" + "\n" * 97


def swinging(seconds, rate=100, first=0):
    """A wrist that swings about one pose, with noise."""
    number = np.arange(first * rate, (first + seconds) * rate)
    swing = np.sin(np.outer(number / rate, [5, 7, 3])) * 250
    noise = np.random.default_rng(first).normal(0, 15, swing.shape)
    return START + number * 10**6 // rate, np.rint(swing + noise + [300, -400, 850]).astype(np.int16)


def stamps(times, zone=None):
    return pa.array(times // 1000, pa.timestamp("ms", zone)).cast(pa.string())


def american(times):
    return pc.replace_substring_regex(stamps(times), r"^(\d+)-0?(\d+)-0?(\d+)", r"\2/\3/\1")


def text(header, columns, separator=","):
    def write(pieces):
        yield header.encode()
        for times, mg in pieces:
            cells, sink = columns(times, mg.T / 1000), io.BytesIO()
            options = csv.WriteOptions(include_header=False, delimiter=separator, quoting_style="none")
            csv.write_csv(pa.table({str(i): column for i, column in enumerate(cells)}), sink, options)
            yield sink.getvalue()

    return write


def elapsed(times):
    return (times - START) / 1e6


def whole(values):
    return np.rint(values).astype(int)


TEXT = {
    "csv": text("time,x,y,z\n", lambda t, g: [stamps(t, "UTC"), *g]),
    "actigraph-raw-csv": text(ACTIGRAPH + ACTIGRAPH_NAMES, lambda t, g: g),
    "actigraph-raw-csv timestamps": text(f"{ACTIGRAPH}Timestamp,{ACTIGRAPH_NAMES}", lambda t, g: [american(t), *g]),
    "geneactiv-csv": text(
        GENEACTIV, lambda t, g: [pc.replace_substring(stamps(t), ".", ":"), *g, t % 7, t % 2, t % 11 + 20.5]
    ),
    "axivity-csv": text("", lambda t, g: [stamps(t), *g]),
    "empatica-e4": text(", ".join([f"{START / 1e6:f}"] * 3) + "\n100.0, 100.0, 100.0\n", lambda t, g: whole(g * 64)),
    "banglejs": text("Time (ms),X,Y,Z\n", lambda t, g: [(t - START) // 1000, *whole(g * 8192)]),
    "metawear": text(
        "epoc (ms),timestamp (+0000),elapsed (s),x-axis (g),y-axis (g),z-axis (g)\n",
        lambda t, g: [t // 1000, pc.replace_substring(stamps(t), ":", "."), elapsed(t), *g],
    ),
    "phyphox": text(
        '"Time (s)";"X (m/s^2)";"Y (m/s^2)";"Z (m/s^2)"\n', lambda t, g: [elapsed(t), *(g * 9.80665).round(8)], ";"
    ),
    "polar-sensor-logger": text(
        "Phone timestamp;sensor timestamp [ns];X [mg];Y [mg];Z [mg]\n",
        lambda t, g: [stamps(t), (t - START) * 1000 + 6 * 10**17, *whole(g * 1000)],
        ";",
    ),
    "sensorlogger-apple": text(
        "time,seconds_elapsed,gravityX,gravityY,gravityZ,accelerationX,accelerationY,accelerationZ\n",
        lambda t, g: [t * 1000, elapsed(t), *(g * 0 + [[0], [0], [1]]), *(g - [[0], [0], [1]])],
    ),
    "sensorlogger-wearos": text(
        "time,seconds_elapsed,z,y,x\n", lambda t, g: [t * 1000, elapsed(t), *g[::-1] * 9.80665]
    ),
}


def zipped(members):
    sink = io.BytesIO()
    with zipfile.ZipFile(sink, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return sink.getvalue()


def twelve_bits(values):
    """As hexadecimal digits."""
    digits = values.astype(np.int16)[..., None] >> np.array([8, 4, 0], np.int16) & 15
    return np.frombuffer(b"0123456789ABCDEF", np.uint8)[digits].tobytes()


def gt3x_record(type, second, payload):
    record = struct.pack("<BBIH", 0x1E, type, second, len(payload)) + payload
    return record + bytes([0xFF ^ np.bitwise_xor.reduce(np.frombuffer(record, np.uint8))])


def gt3x_records(pieces, type=26):
    for times, mg in pieces:
        for time, counts in zip(times[::100], whole(mg * 0.256).reshape(-1, 100, 3), strict=True):
            payload = (
                counts.astype("<i2").tobytes() if type else bytes.fromhex(twelve_bits(counts[:, [1, 0, 2]]).decode())
            )
            yield gt3x_record(type, time // 10**6, payload)


def gt3x_of(log, **fields):
    info = {"Serial Number": "MOS0", "Sample Rate": 100, "TimeZone": "00:00:00"} | fields
    return zipped({"info.txt": "".join(f"{key}: {value}\r\n" for key, value in info.items()), "log.bin": log})


def gt3x(pieces, type):
    yield gt3x_of(b"".join(gt3x_records(pieces, type)))


def cwa(pieces):
    """Blocks of 40 samples with a gyroscope, as an AX6 writes them."""
    yield b"MD\xfc\x03".ljust(36, b"\0") + b"\x4a".ljust(988, b"\0")
    for times, mg in pieces:
        blocks = np.zeros((len(times) // 40, 256), "<u2")
        for block, time in zip(blocks, times[::40].tolist(), strict=True):
            at = datetime.fromtimestamp(time // 10**6, UTC)
            clock = (at.year - 2000) << 26 | at.month << 22 | at.day << 17 | at.hour << 12 | at.minute << 6 | at.second
            fraction = time % 10**6 * 32768 // 10**6
            fields = (b"AX", 508, 0x8000 | fraction, clock, 4 << 13, 0x4A, 0x62, -(fraction * 100 // 32768), 40)
            block[:15] = np.frombuffer(struct.pack("<2sHH8xIH4xBBhH", *fields), "<u2")
        blocks[:, 15:255] = np.hstack([mg * 0 + 77, whole(mg * 4.096)]).reshape(-1, 240)
        blocks[:, 255] = -blocks.sum(axis=1, dtype=np.uint16)
        yield blocks.tobytes()


def geneactiv_bin(pieces):
    calibration = "".join(f"{axis} gain:25600\r\n{axis} offset:0\r\n" for axis in "xyz")
    yield (
        "Device Identity\r\nDevice Type:GENEActiv\r\n\r\nConfiguration Info\r\nMeasurement Frequency:100 Hz\r\n"
        "Time Zone:GMT +00:00\r\n" + "\r\n" * 40 + f"Calibration Data\r\n{calibration}Volts:54\r\nLux:997\r\n\r\n"
        "Memory Status\r\nNumber of Pages:99999999999\r\n\r\n"
    ).encode()
    for times, mg in pieces:
        pages = np.column_stack([whole(mg * 0.256), times * 0]).reshape(-1, 1200)
        for stamp, page in zip(stamps(times[::300]).to_pylist(), pages, strict=True):
            yield (
                (
                    f"Recorded Data\r\nDevice Unique Serial Code:0\r\nSequence Number:0\r\n"
                    f"Page Time:{stamp.replace('.', ':')}\r\nUnassigned:\r\nTemperature:30.0\r\nBattery voltage:4.0\r\n"
                    "Device Status:Recording\r\nMeasurement Frequency:100.0\r\n"
                ).encode()
                + twelve_bits(page)
                + b"\r\n"
            )


def parquet_file(pieces):
    sink = io.BytesIO()
    schema = pa.schema([("time", pa.timestamp("us", "UTC")), *((axis, pa.float32()) for axis in "xyz")])
    with parquet.ParquetWriter(sink, schema) as writer:
        for times, mg in pieces:
            writer.write_table(pa.table([times, *(mg.T / 1000).astype(np.float32)], schema=schema))
    yield sink.getvalue()


# The first word of a key is the name of its format.
WRITERS = TEXT | {
    "parquet": parquet_file,
    "actigraph-gt3x": partial(gt3x, type=26),
    "actigraph-gt3x packed": partial(gt3x, type=0),
    "axivity-cwa": cwa,
    "geneactiv-bin": geneactiv_bin,
}


def written(name, times, mg):
    return b"".join(WRITERS[name]([(times, mg)]))
