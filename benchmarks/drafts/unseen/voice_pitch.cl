// Computes the average magnitude difference at each pitch lag for frames of 16-bit speech.
#define FRAME_LEN 320
#define HOP 160

kernel void voice_pitch(global const short *pcm, global float *amdf,
                        int min_lag, int num_lags, int num_frames)
{
    int frame = get_global_id(0);
    int k = get_global_id(1);

    if (frame < num_frames && k < num_lags) {
        int start = frame * HOP;
        int lag = min_lag + k;
        int total = 0;
        for (int n = 0; n < FRAME_LEN; n++) {
            total += abs(pcm[start + n] - pcm[start + n + lag]);
        }
        amdf[frame * num_lags + k] = (float)total / FRAME_LEN;
    }
}
