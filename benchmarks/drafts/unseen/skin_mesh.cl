// Moves each vertex of a character mesh by a weighted blend of four bones.
__kernel void skin_mesh(__global const float4* restPos,
                        __global const uchar* boneIds,
                        __global const float* boneWeights,
                        __global const float4* boneRows,
                        __global float4* skinnedPos,
                        uint vertexCount)
{
    uint v = get_global_id(0);
    if (v >= vertexCount)
    {
        return;
    }

    float4 p = restPos[v];
    float4 result = (float4)(0.0f, 0.0f, 0.0f, 1.0f);
    for (int j = 0; j < 4; ++j)
    {
        float weight = boneWeights[v * 4 + j];
        if (weight > 0.0f)
        {
            int bone = boneIds[v * 4 + j];
            result.x += weight * dot(boneRows[bone * 3 + 0], p);
            result.y += weight * dot(boneRows[bone * 3 + 1], p);
            result.z += weight * dot(boneRows[bone * 3 + 2], p);
        }
    }
    skinnedPos[v] = result;
}
