// How many words of each length a text has. The last bin takes the longer ones.
kernel void word_lengths(global const char *text, global uint *counts, int length)
{
    int end = get_global_id(0), letters = 0;
    if (end >= length || text[end] != ' ') return;
    while (letters < 15 && letters < end && text[end - letters - 1] != ' ')
        letters++;
    atomic_inc(&counts[letters]);
}
