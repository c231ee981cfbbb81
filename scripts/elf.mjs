// The records of a 64-bit, little-endian ELF file, as objects whose fields read and write its bytes.

const field = (type) => (offset) => ({ type, offset });
const [u8, u16, u32, u64] = ['UInt8', 'UInt16LE', 'UInt32LE', 'BigUInt64LE'].map(field);

const layouts = {
  header: { machine: u16(18), segmentsAt: u64(32), sectionsAt: u64(40), segments: u16(56), sections: u16(60) },
  segment: { type: u32(0), flags: u32(4), at: u64(8), address: u64(16), size: u64(32), span: u64(40), align: u64(48) },
  section: { type: u32(4), address: u64(16), at: u64(24), size: u64(32), link: u32(40), info: u32(44) },
  symbol: { name: u32(0), visibility: u8(5), section: u16(6), address: u64(8) },
  symbolVersion: { index: u16(0) },
  dynamic: { tag: u64(0), value: u64(8) },
  library: { name: u32(4), versionsAt: u32(8), next: u32(12) },
  libraryVersion: { index: u16(6), next: u32(12) },
};
export const sizes = { segment: 56, section: 64, symbol: 24, symbolVersion: 2, dynamic: 16 };

export function record(file, kind, position) {
  const accessors = Object.entries(layouts[kind]).map(([name, { type, offset }]) => [
    name,
    {
      get: () => Number(file[`read${type}`](position + offset)),
      set: (value) => file[`write${type}`](type.startsWith('Big') ? BigInt(value) : value, position + offset),
    },
  ]);
  return Object.defineProperties({ position }, Object.fromEntries(accessors));
}

export function table(file, kind, position, length) {
  return Array.from({ length }, (_, index) => record(file, kind, position + index * sizes[kind]));
}

/** Records that each give the distance to the next. */
export function chain(file, kind, position) {
  const first = record(file, kind, position);
  return first.next ? [first, ...chain(file, kind, position + first.next)] : [first];
}
