import { randomInt } from 'node:crypto';

/** No i, l, o or u: people read these ids off one screen and type them into another. */
const ALPHABET = '0123456789abcdefghjkmnpqrstvwxyz';
const LENGTH = 14;

/** 70 random bits, with nothing ordered in front, so that the first few characters tell ids apart. */
export function randomId(): string {
  let id = '';
  while (id.length < LENGTH) id += ALPHABET.charAt(randomInt(ALPHABET.length));
  return id;
}
