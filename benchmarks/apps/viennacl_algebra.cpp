// ViennaCL's dense and sparse products, and some of its vector operations.
#define VIENNACL_WITH_OPENCL
#define CL_TARGET_OPENCL_VERSION 120
#include <iostream>
#include <map>
#include <vector>
#include <viennacl/compressed_matrix.hpp>
#include <viennacl/ell_matrix.hpp>
#include <viennacl/linalg/inner_prod.hpp>
#include <viennacl/linalg/norm_2.hpp>
#include <viennacl/linalg/prod.hpp>
#include <viennacl/matrix.hpp>

int main()
{
    using namespace viennacl::linalg;
    const unsigned side = 1000, count = 1 << 19;
    std::vector<std::vector<float>> rows(side, std::vector<float>(side));
    std::vector<std::map<unsigned, float>> bands(count);
    std::vector<float> ramp(count);
    for (unsigned at = 0; at < side * side; at++)
        rows[at / side][at % side] = static_cast<float>(at % 13) / 8;
    for (unsigned at = 0; at < count; at++) {
        ramp[at] = static_cast<float>(at % 7 + 1);
        bands[at] = {{at, 2.0F}, {(at + 1) % count, -0.5F}, {(at + side) % count, -0.25F}};
    }
    viennacl::matrix<float> dense(side, side);
    viennacl::compressed_matrix<float> sparse;
    viennacl::ell_matrix<float> padded;
    viennacl::vector<float> x(count), y(count), small = viennacl::scalar_vector<float>(side, 1);
    viennacl::copy(rows, dense);
    viennacl::copy(bands, sparse);
    viennacl::copy(bands, padded);
    viennacl::copy(ramp, x);
    y = prod(sparse, x);
    y += prod(padded, x);
    y = element_prod(x, y);
    x = element_exp(x);
    x = 2.0F * x + 3.0F * y;
    viennacl::vector<float> across = prod(dense, small), down = prod(trans(dense), small);
    viennacl::matrix<float> turned = trans(dense);
    turned += dense;
    turned += outer_prod(across, down);
    std::cout << inner_prod(x, y) << ' ' << norm_2(across) << ' ' << turned(3, 4) << '\n';
}
