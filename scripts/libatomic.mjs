// Node.js for Linux needs libatomic, which stock Debian and Ubuntu lack, for one function: V8 swaps its eight-byte free
// lists with it. This links that function into the executable, so that a node needs nothing installed.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { chain, record, sizes, table } from './elf.mjs';

const LIBRARY = 'libatomic.so.1';
const FUNCTION = '__atomic_compare_exchange';

/** `FUNCTION(size, target, expected, desired)`, by ELF machine number. Any size but eight stops the program. */
const machineCode = {
  // amd64
  62: [
    '4883ff08', //   cmp rdi, 8
    '7512', //       jne stop
    '488b02', //     mov rax, [rdx]
    '488b09', //     mov rcx, [rcx]
    'f0480fb10e', // lock cmpxchg [rsi], rcx
    '488902', //     mov [rdx], rax
    '0f94c0', //     sete al
    'c3', //         ret
    '0f0b', //       stop: ud2
  ],
  // arm64
  183: [
    '1f2000f1', // cmp x0, #8
    '61010054', // b.ne stop
    '440040f9', // ldr x4, [x2]
    '650040f9', // ldr x5, [x3]
    '26fc5fc8', // again: ldaxr x6, [x1]
    'df0004eb', // cmp x6, x4
    '61000054', // b.ne done
    '25fc07c8', // stlxr w7, x5, [x1]
    '87ffff35', // cbnz w7, again
    '460000f9', // done: str x6, [x2]
    'e0179f1a', // cset w0, eq
    'c0035fd6', // ret
    '000020d4', // stop: brk #0
  ],
};

const [PT_LOAD, PT_PHDR, PF_R_X] = [1, 6, 5];
const [SHT_DYNAMIC, SHT_DYNSYM, SHT_VERNEED, SHT_VERSYM] = [6, 11, 0x6ffffffe, 0x6fffffff];
const [DT_NEEDED, DT_VERNEED, DT_VERNEEDNUM] = [1, 0x6ffffffe, 0x6fffffff];
const [STV_HIDDEN, VER_NDX_GLOBAL] = [2, 1];
const LARGEST_PAGE = 0x10000;

const roundedToPage = (size) => Math.ceil(size / LARGEST_PAGE) * LARGEST_PAGE;

function linkingOf(file, header) {
  const sections = table(file, 'section', header.sectionsAt, header.sections);
  const section = (type) => sections.find((it) => it.type === type);
  const contents = (type, kind) => table(file, kind, section(type).at, section(type).size / sizes[kind]);
  const strings = sections[section(SHT_DYNSYM).link].at;
  return {
    text: (offset) => file.toString('latin1', strings + offset, file.indexOf(0, strings + offset)),
    symbols: contents(SHT_DYNSYM, 'symbol'),
    symbolVersions: contents(SHT_VERSYM, 'symbolVersion'),
    dynamic: contents(SHT_DYNAMIC, 'dynamic'),
    librarySection: section(SHT_VERNEED),
    libraries: chain(file, 'library', section(SHT_VERNEED).at),
  };
}

/** `node --build-sea` leaves room for more segments in their table. */
function addSegment(file, header, size) {
  const segments = table(file, 'segment', header.segmentsAt, header.segments);
  const room = segments.find(({ type }) => type === PT_PHDR).size;
  assert(room >= (segments.length + 1) * sizes.segment, 'The executable has no room for another segment.');
  const address = roundedToPage(Math.max(...segments.map((it) => it.address + it.span)));
  const added = record(file, 'segment', header.segmentsAt + header.segments++ * sizes.segment);
  const at = roundedToPage(file.length);
  return Object.assign(added, { type: PT_LOAD, flags: PF_R_X, at, address, size, span: size, align: LARGEST_PAGE });
}

/** The loader binds a hidden symbol to the file's own address for it, whatever section it names. */
function defineFunction(file, { symbols, symbolVersions, text }, library, address) {
  const versions = chain(file, 'libraryVersion', library.position + library.versionsAt).map((it) => it.index);
  const imported = symbols.filter((_, index) => versions.includes(symbolVersions[index].index));
  const names = imported.map((it) => text(it.name));
  assert.deepEqual(names, [FUNCTION], `This Node.js takes more from ${LIBRARY} than ${FUNCTION}.`);
  Object.assign(imported[0], { visibility: STV_HIDDEN, section: 1, address });
  symbolVersions[symbols.indexOf(imported[0])].index = VER_NDX_GLOBAL;
}

function dropLibrary(file, { dynamic, libraries, librarySection, text }, library) {
  const entry = (tag) => dynamic.find((it) => it.tag === tag);
  const previous = libraries[libraries.indexOf(library) - 1];
  if (previous) {
    previous.next = library.next && previous.next + library.next;
  } else {
    entry(DT_VERNEED).value += library.next;
    librarySection.at += library.next;
    librarySection.address += library.next;
    librarySection.size -= library.next;
  }
  librarySection.info = --entry(DT_VERNEEDNUM).value;
  const { position } = dynamic.find(({ tag, value }) => tag === DT_NEEDED && text(value) === LIBRARY);
  file.copyWithin(position, position + sizes.dynamic, dynamic.at(-1).position + sizes.dynamic);
}

/** Leaves alone an executable for another platform, or one that does not need the library. */
export function linkLibatomicInto(path) {
  const file = readFileSync(path);
  if (file.toString('latin1', 0, 6) !== '\x7fELF\x02\x01') return;
  const header = record(file, 'header', 0);
  if (!machineCode[header.machine]) return;
  const linking = linkingOf(file, header);
  const library = linking.libraries.find(({ name }) => linking.text(name) === LIBRARY);
  if (!library) return;

  const code = Buffer.from(machineCode[header.machine].join(''), 'hex');
  const segment = addSegment(file, header, code.length);
  defineFunction(file, linking, library, segment.address);
  dropLibrary(file, linking, library);
  writeFileSync(path, Buffer.concat([file, Buffer.alloc(segment.at - file.length), code]));
}
