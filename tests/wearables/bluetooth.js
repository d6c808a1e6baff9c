// A stand-in for Web Bluetooth, with one watch in range. The test gives `toWatch`, which passes text to the watch's
// console and gives what came back, or null if the link broke.

{
  const UART = "6e400001-b5a3-f393-e0a9-e50e24dcca9e";
  const PACKET_BYTES = 20;
  const device = new EventTarget();
  const fromWatch = Object.assign(new EventTarget(), { startNotifications: async () => (isNotifying = true) });
  let isNotifying = false;
  let line = "";

  async function writeValue(bytes) {
    if (!device.gatt.connected) throw new DOMException("GATT Server is disconnected.", "NetworkError");
    if (bytes.length > PACKET_BYTES) throw new DOMException("The value is too long.", "InvalidModificationError");
    line += String.fromCharCode(...bytes);
    if (!line.endsWith("\n")) return;
    const answer = await window.toWatch(line);
    line = "";
    if (answer === null) return device.gatt.disconnect();
    for (let offset = 0; isNotifying && offset < answer.length; offset += PACKET_BYTES) {
      const packet = `${answer.slice(offset, offset + PACKET_BYTES - 1)}\x11${answer[offset + PACKET_BYTES - 1] ?? ""}`;
      fromWatch.value = new DataView(Uint8Array.from(packet, (letter) => letter.charCodeAt(0)).buffer);
      fromWatch.dispatchEvent(new Event("characteristicvaluechanged"));
    }
  }

  const characteristics = { [UART.replace("0001", "0002")]: { writeValue }, [UART.replace("0001", "0003")]: fromWatch };

  async function requestDevice({ optionalServices }) {
    const services = optionalServices.includes(UART) ? { [UART]: { getCharacteristic: async (id) => characteristics[id] } } : {};
    device.gatt = {
      connected: false,
      connect: async () => Object.assign(device.gatt, { connected: true }),
      getPrimaryService: async (id) => services[id],
      disconnect() {
        device.gatt.connected = false;
        device.dispatchEvent(new Event("gattserverdisconnected"));
      },
    };
    return device;
  }

  Object.defineProperty(navigator, "bluetooth", { value: { requestDevice } });
}
