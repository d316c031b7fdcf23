// One step of the Adam optimiser.
__kernel void adam_step(__global float* weight, __global const float* grad, __global float* m, __global float* v,
                        float rate, float beta1, float beta2, uint count) {
  uint i = get_global_id(0);
  if (i < count) {
    float g = grad[i];
    float mean = beta1 * m[i] + (1.0f - beta1) * g;
    float variance = beta2 * v[i] + (1.0f - beta2) * g * g;
    m[i] = mean;
    v[i] = variance;
    weight[i] -= rate * mean / (sqrt(variance) + 1e-8f);
  }
}
