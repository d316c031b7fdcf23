// Finds each element's highest von Mises stress over all load combinations.
__kernel void stress_envelope(__global const float *caseStress,
                              __global const float *loadFactor,
                              __global float *maxStress,
                              const int numElements,
                              const int numCases,
                              const int numCombos)
{
    const int elem = get_global_id(0);
    if (elem >= numElements)
    {
        return;
    }

    maxStress[elem] = 0.0f;
    for (int combo = 0; combo < numCombos; ++combo)
    {
        // xx, yy, zz, xy, yz, zx
        float s[6] = {0.0f, 0.0f, 0.0f, 0.0f, 0.0f, 0.0f};
        for (int lc = 0; lc < numCases; ++lc)
        {
            for (int k = 0; k < 6; ++k)
            {
                s[k] += loadFactor[combo * numCases + lc] * caseStress[(lc * numElements + elem) * 6 + k];
            }
        }

        const float normal = (s[0] - s[1]) * (s[0] - s[1])
                           + (s[1] - s[2]) * (s[1] - s[2])
                           + (s[2] - s[0]) * (s[2] - s[0]);
        const float shear = s[3] * s[3] + s[4] * s[4] + s[5] * s[5];
        const float vonMises = sqrt(0.5f * normal + 3.0f * shear);
        if (vonMises > maxStress[elem])
        {
            maxStress[elem] = vonMises;
        }
    }
}
