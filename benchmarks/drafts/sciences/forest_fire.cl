// Advances a wildfire by one step: trees catch from burning neighbours, and fires burn out.
#define BARE 0
#define TREE 1
#define BURNING 2
#define BURNT 3

__kernel void forest_fire(__global const uchar *land, __global const uchar *moisture,
                          __global uchar *next_land, int width, int height)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    if (x >= width || y >= height) return;

    int here = y * width + x;
    int fires = 0;
    for (int dy = -1; dy <= 1; dy++) {
        for (int dx = -1; dx <= 1; dx++) {
            if (dx == 0 && dy == 0) continue;
            if (x + dx < 0 || x + dx >= width || y + dy < 0 || y + dy >= height) continue;
            if (land[(y + dy) * width + (x + dx)] == BURNING) fires++;
        }
    }

    if (land[here] == BURNING) {
        next_land[here] = BURNT;
    } else if (land[here] == TREE && fires * 80 > moisture[here]) {
        next_land[here] = BURNING;
    } else {
        next_land[here] = land[here];
    }
}
