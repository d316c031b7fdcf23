// Spreads rain gauge readings over a catchment grid by inverse distance weighting.
#define NODATA -9999.0f

kernel void rain_map(global float* easting, global float* northing, global float* rain_mm,
                     global float* grid, int ngauges, int nrows, int ncols, float cellsize) {
  int r = get_global_id(0);
  int c = get_global_id(1);
  if (r < nrows && c < ncols) {
    float top = 0, bottom = 0;
    for (int g = 0; g < ngauges; g++) {
      if (rain_mm[g] == NODATA) continue;
      float de = easting[g] - (c + 0.5f) * cellsize;
      float dn = northing[g] - (r + 0.5f) * cellsize;
      float dist = sqrt(de * de + dn * dn);
      if (dist < 1.0f) dist = 1.0f;
      top += rain_mm[g] / (dist * dist);
      bottom += 1 / (dist * dist);
    }
    grid[r * ncols + c] = bottom > 0 ? top / bottom : NODATA;
  }
}
