"""Launches for the corpus kernels that have bank conflicts, with the groups that their hosts use.

A launch gives arguments by name. Any other buffer holds random numbers, any other image random
pixels, and any other number is 0.
"""

from typing import NamedTuple

import numpy as np

SIDE = 2048
BINS, PER_BIN = 4096, 1024
KEYPOINTS = 4096


class Launch(NamedTuple):
    grid: tuple[int, ...]
    group: tuple[int, ...]
    given: dict  # for a `__local` argument, its bytes


def _picture(group=(16, 16), **given):
    sides = dict.fromkeys(("width", "height", "heigth", "Nx", "Ny", "astride"), SIDE)
    return Launch((SIDE, SIDE), group, sides | given)


def _demosaic(rng, border, **given):
    pattern = np.uint8([1, 1, 0, 1, 1, 2, 1, 1, 2, 1, 1, 0, 2, 0, 1, 0, 2, 1])
    xtrans = np.concatenate([pattern, 2 - pattern])
    hexagons = rng.integers(-1, 2, 3 * 3 * 8 * 2, np.int8)
    buffer = 16 * (32 + 2 * border) * (8 + 2 * border)
    return _picture((32, 8), border=8, xtrans=xtrans, allhex=hexagons, buffer=buffer, **given)


def _vng(rng):
    def offset():
        return int(rng.integers(0, 3)) << 16 | int(rng.integers(0, 3))

    terms = [n for g in range(32) for n in (offset(), offset(), (g % 3) << 16 | 1, g % 8, -1)]
    ips = np.int32([*terms, 2**31 - 1, *[0] * 64])
    return _demosaic(rng, 2, filters=9, ips=ips, code=np.zeros(256, np.int32))


def _compressed(rng, blocks, **given):
    """LZ4 blocks of 8 KiB, each one run of literals."""
    run = bytes([0xF0, *[255] * ((8192 - 15) // 255), (8192 - 15) % 255])
    size = len(run) + 8192
    frame = (8192 * blocks).to_bytes(8, "big") + (8192).to_bytes(4, "big")
    frame += b"".join(size.to_bytes(4, "big") + run + rng.bytes(8192) for _ in range(blocks))
    given = {
        "comp_src": np.frombuffer(frame, np.uint8),
        "block_start": 16 + np.arange(blocks, dtype=np.uint64) * (size + 4),
        "nb_blocks": np.uint32([blocks]),
        "item_size": 4,
    }
    return Launch(
        (128 * blocks,), (128,), given | {"comp_size": len(frame), "src_size": len(frame)}
    )


def _sift(rng, group, columns, **given):
    points = np.stack([rng.uniform(*each, KEYPOINTS) for each in columns], 1).astype(np.float32)
    given = {"keypoints": points, "octsize": 1, "grad_width": SIDE, "grad_height": SIDE} | given
    return Launch((group[0] * KEYPOINTS, *group[1:]), group, given)


def _sparse(rng, grid, group, **given):
    given |= {
        "indices": rng.integers(0, SIDE * SIDE, BINS * PER_BIN, np.int32),
        "indptr": np.arange(BINS + 1, dtype=np.int32) * PER_BIN,
    }
    return Launch(grid, group, given | {"nbins": BINS, "error_model": 1})


def launches(rng):
    """By the kernel's name."""
    place, end = (200, SIDE - 200), np.int32([KEYPOINTS])
    described = place, place, (1.5, 3), (-3, 3)
    scan = {"shared": 2048, "n": 512, "stride_i": 1, "stride_j": 512, "nx_real": 512, "nblocks": 1}
    sort = Launch((SIDE * SIDE // 2,), (256,), {"l_data": 8192})
    reduce = {"size": 4 * SIDE * SIDE, "SIZE": 4 * SIDE * SIDE, "l_data": 2048, "ldata": 2048}
    sizes = {"sizex": 65, "sizey": 65, "sizez": 11, "sigma_s": 32, "sigma_r": 0.2}
    return {
        "splat": _picture(gi=1024, accum=8192, **sizes),
        "markesteijn_interpolate_green": _demosaic(rng, 6),
        "markesteijn_solitary_green": _demosaic(rng, 2, dir=(1, 0), d=2),
        "markesteijn_red_and_blue": _demosaic(rng, 3),
        "markesteijn_interpolate_twoxtwo": _demosaic(rng, 2),
        "markesteijn_differentiate": _demosaic(rng, 1),
        "green_equilibration_favg_reduce_first": _picture(buffer=2048, filters=0x94949494),
        "color_smoothing": _picture(buffer=16 * 18 * 18),
        "vng_interpolate": _vng(rng),
        "run": _picture(SIGMA=2),
        "run2d_SHARED": _picture(SIGMA=2),
        "dct_denoise_8x8_r": _picture((8, 8), thr=0.1),
        "dct_denoise": _picture((8, 8), thr=0.1),
        "dct_8x8x8 dct_denoise": Launch((128,) * 3, (8, 8, 8), {"astride": 128, "bstride": 128**2}),
        "scan2d": Launch((256, 32768), (256, 1), scan),
        "scan3d": Launch((256, 128, 256), (256, 1, 1), scan | {"stride_k": 512 * 128, "ny": 128}),
        "bsort_all": sort,
        "bsort_book": sort,
        "bsort_file": sort,
        "bsort_vertical": Launch((256, 8192), (256, 1), sort.given),
        "medfilt2d": Launch(
            (32, SIDE), (32, 1),
            {"l_data": 1024, "khs1": 5, "khs2": 5, "width": SIDE, "height": 256},
        ),
        "bslz4_decompress_block": _compressed(rng, 2048),
        "bslz4_decompress_frame": _compressed(rng, 256),
        "max_min_reduction_stage1": Launch((256 * 256,), (256,), reduce),
        "max_min_reduction_stage2": Launch((256,), (256,), reduce),
        "max_min_global_stage1": Launch((256 * 256,), (256,), reduce),
        "max_min_global_stage2": Launch((256,), (256,), reduce),
        "descriptor_gpu1": _sift(rng, (8, 4, 4), described, keypoints_end=end),
        "descriptor_gpu2": _sift(rng, (8, 8, 8), described, keypoints_end=end),
        "orientation_gpu": _sift(
            rng, (128,), ((0, 1), place, place, (1.5, 3)), OriSigma=1.5, keypoints_end=KEYPOINTS,
            nb_keypoints=KEYPOINTS, counter=end, hist=512, hist2=512, pos=512,
        ),
        "matching_v2": Launch(
            (64 * 2048,), (64,),
            {"end": 2048, "max_nb_keypoints": 2048, "ratio_th": 0.5, "counter": end * 0},
        ),
        "test_blelloch_scan": Launch((2 * SIDE * SIDE,), (256,), {"shared": 2048}),
        "test_blelloch_multi": Launch((256,), (256,), {"shared": 2048, "size": 1 << 16}),
        "csr_integrate4": _sparse(rng, (128 * BINS,), (128,), shared=4096),
        "csr_sigma_clip4": _sparse(rng, (128 * BINS,), (128,), shared8=4096, cutoff=3, cycle=3),
        "csr_medfilt": _sparse(
            rng, (128, BINS), (128, 1), shared_int=512, shared_float=4096, quant_min=0.4,
            quant_max=0.6,
        ),
        "peakfinder": _picture(
            radius1d=np.linspace(0, 2, 512, dtype=np.float32), radius_max=2, cutoff=1, noise=0.1,
            half_patch=1, connected=3, counter=end * 0, local_highidx=1024, local_peaks=4096,
            buffer=8 * 18 * 18,
        ),
    }  # fmt: skip
