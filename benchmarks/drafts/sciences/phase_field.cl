// Takes one explicit Allen-Cahn step of an alloy's order parameter in a periodic box.
#define IDX(i,j,k) (((i)*N + (j))*N + (k))

__kernel void phase_field(__global float *phi, __global float *phi_new, int N,
                          float dx, float dt, float kappa, float M)
{
   int i = get_global_id(0);
   int j = get_global_id(1);
   int k = get_global_id(2);
   if (i>=N || j>=N || k>=N) return;

   int ip = (i+1)%N, im = (i-1+N)%N;
   int jp = (j+1)%N, jm = (j-1+N)%N;
   int kp = (k+1)%N, km = (k-1+N)%N;

   float p = phi[IDX(i,j,k)];
   float lap = ( phi[IDX(ip,j,k)] + phi[IDX(im,j,k)]
               + phi[IDX(i,jp,k)] + phi[IDX(i,jm,k)]
               + phi[IDX(i,j,kp)] + phi[IDX(i,j,km)] - 6*p ) / (dx*dx);
   float dfdphi = p*p*p - p;

   phi_new[IDX(i,j,k)] = p - dt*M*(dfdphi - kappa*lap);
}
