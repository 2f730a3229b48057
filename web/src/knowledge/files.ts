import { ApiError } from '../api/client';

export const readableFiles = '.md,.markdown,.txt,.html,.htm,.docx,.xlsx,.csv,.tsv,.pdf';

/** What one request can carry. A browser shows no answer to an upload that the server cuts short. */
const maxMebibytes = 32;

function base64(file: File) {
  return new Promise<string>((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(typeof reader.result === 'string' ? (reader.result.split('base64,')[1] ?? '') : '');
    reader.onerror = () => reject(new Error(`${file.name}: ${reader.error?.message ?? ''}`));
    reader.readAsDataURL(file);
  });
}

/** The files of one request, as the API takes them. */
export async function encode(files: File[], mebibytes = maxMebibytes) {
  if (files.reduce((bytes, { size }) => bytes + size, 0) > mebibytes << 20) {
    const name = files.map((file) => file.name).join(' + ');
    throw new ApiError('file_too_large', `the limit is ${mebibytes} MiB`, { name });
  }
  return Promise.all(files.map(async (file) => ({ name: file.name, data: await base64(file) })));
}

/** Adds files to a list. Each takes the place of its namesake. */
export const withFiles = (files: File[], added: File[]) => [
  ...files.filter(({ name }) => !added.some((file) => file.name === name)),
  ...added,
];

/** Takes the files out of an input, so that the same ones can be chosen again. */
export function takeFiles(input: HTMLInputElement) {
  const files = [...(input.files ?? [])];
  input.value = '';
  return files;
}
