// The softmax of each row of logits.
__kernel void softmax_rows(__global float* logits, __global float* probs, __global float* row_max,
                           __global float* row_sum, const int batch, const int classes) {
  const int n = get_group_id(0) * get_local_size(0) + get_local_id(0);
  if (n < batch) {
    row_max[n] = -FLT_MAX;
    for (int c = 0; c < classes; ++c) {
      if (logits[n * classes + c] > row_max[n]) row_max[n] = logits[n * classes + c];
    }
    row_sum[n] = 0.f;
    for (int c = 0; c < classes; ++c) {
      probs[n * classes + c] = exp(logits[n * classes + c] - row_max[n]);
      row_sum[n] += probs[n * classes + c];
    }
    for (int c = 0; c < classes; ++c) {
      probs[n * classes + c] /= row_sum[n];
    }
  }
}
