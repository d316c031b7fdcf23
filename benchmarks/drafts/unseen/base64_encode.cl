// Encodes a byte buffer as padded Base64 text.
__constant char ALPHABET[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

__kernel void base64_encode(__global const unsigned char *src, __global char *dst,
                            const unsigned int len)
{
    size_t gid = get_global_id(0);
    size_t i = gid * 3;
    if (i >= len)
        return;

    unsigned int word = src[i] << 16;
    if (i + 1 < len)
        word |= src[i + 1] << 8;
    if (i + 2 < len)
        word |= src[i + 2];

    dst[gid * 4 + 0] = ALPHABET[(word >> 18) & 0x3F];
    dst[gid * 4 + 1] = ALPHABET[(word >> 12) & 0x3F];
    dst[gid * 4 + 2] = (i + 1 < len) ? ALPHABET[(word >> 6) & 0x3F] : '=';
    dst[gid * 4 + 3] = (i + 2 < len) ? ALPHABET[word & 0x3F] : '=';
}
