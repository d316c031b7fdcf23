// Computes the invariant mass of muon pairs that pass the selection cuts.
typedef struct {
  float pt;
  float eta;
  float phi;
  int charge;
} Muon;

__kernel void dimuon_mass(__global const Muon* muons, __global float* mass,
                          float ptCut, float etaCut, int nEvents) {
  int evt = get_global_id(0);
  if (evt >= nEvents) return;

  Muon mu1 = muons[2 * evt];
  Muon mu2 = muons[2 * evt + 1];

  mass[evt] = -1.f;
  if (mu1.charge == mu2.charge) return;
  if (mu1.pt < ptCut || mu2.pt < ptCut) return;
  if (fabs(mu1.eta) > etaCut || fabs(mu2.eta) > etaCut) return;

  float m2 = 2.f * mu1.pt * mu2.pt * (cosh(mu1.eta - mu2.eta) - cos(mu1.phi - mu2.phi));
  mass[evt] = sqrt(fmax(m2, 0.f));
}
