// As a code generator writes it: scales a tensor, and moves its channels to the last axis.
__kernel void to_channels_last(__global float *v_in, __global float *v_scale, __global float *v_out,
                               uint const d0, uint const d1, uint const d2)
{
  uint const _i0 = (uint) get_global_id(0);
  uint const _i1 = (uint) get_global_id(1);
  uint const _i2 = (uint) get_global_id(2);
  bool const _p = (_i0 < d0) & (_i1 < d1) & (_i2 < d2);
  if (_p)
  {
    uint _t0 = mad24(_i0, d1, _i1);
    uint _t1 = _t0 * d2 + _i2;
    uint _t2 = (_i0 * d2 + _i2) * d1 + _i1;
    float _t3 = v_in[_t1];
    float _t4 = v_scale[_i1];
    v_out[_t2] = _t3 * _t4;
  }
}
