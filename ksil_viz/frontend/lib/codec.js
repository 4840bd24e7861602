// The other end of `page/codec.py`.

/** @type {Record<string, new (buffer: ArrayBuffer) => ArrayBufferView>} */
const ARRAYS = {
  int8: Int8Array,
  uint8: Uint8Array,
  int16: Int16Array,
  int32: Int32Array,
  float32: Float32Array,
  float64: Float64Array,
};
const SILHOUETTE_STEPS = 30000;
export const NO_SILHOUETTE = -32768;

/**
 * Replace every packed array in a payload by a typed array.
 * @param {any} value
 * @returns {any}
 */
export function decode(value) {
  if (value === null || typeof value !== "object") return value;
  if (Array.isArray(value)) return value.map(decode);
  if (value.dtype in ARRAYS && "bytes" in value) {
    const { buffer = value.bytes, byteOffset = 0, byteLength } = value.bytes;
    // A view may start anywhere in its buffer, so it is copied to get it aligned.
    return new ARRAYS[value.dtype](buffer.slice(byteOffset, byteOffset + byteLength));
  }
  return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, decode(each)]));
}

/** @param {number} packed */
export function silhouetteOf(packed) {
  return packed === NO_SILHOUETTE ? NaN : packed / SILHOUETTE_STEPS;
}
