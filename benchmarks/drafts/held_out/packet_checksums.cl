// Fletcher's checksum of each packet.
typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;

kernel void packet_checksums(global u8 *payload, global u32 *length, global u16 *sums, u32 pitch, u32 packets)
{
    u32 id = get_global_id(0);
    if (!(id < packets)) return;
    global u16 *lo = sums + 2 * id, *hi = lo + 1;
    u32 at = id * pitch, todo = length[id];
    *lo = *hi = 0;
    do {
        *lo = (*lo + payload[at++]) % 255;
        *hi = (*hi + *lo) % 255;
    } while (--todo);
}
