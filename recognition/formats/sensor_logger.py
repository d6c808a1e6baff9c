from recognition.formats.devices.sensor_logger import read_push

__all__ = ["read_push"]
