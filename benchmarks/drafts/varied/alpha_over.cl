// Lays one premultiplied picture over another.
__kernel void alpha_over(__global const uchar4 *top, __global uchar4 *bottom, int pixels)
{
    int i = get_global_id(0);
    if (i >= pixels) return;
    uchar4 over = top[i], under = bottom[i];
    int rest = 255 - over.w;
    under.x = min(over.x + under.x * rest / 255, 255);
    under.y = min(over.y + under.y * rest / 255, 255);
    under.z = min(over.z + under.z * rest / 255, 255);
    under.w = min(over.w + under.w * rest / 255, 255);
    bottom[i] = under;
}
