"""Compare predicted conflict degrees with measured slow-downs: `python bank_model.py`.

Lanes read elements a stride apart. The prediction is the `pad` pass's, for the same subscript.
"""

from measure import profiling_queue

import cltrans
from cltrans.runtime.banks import StridedReads

ELEMENTS = {1: "uchar", 2: "ushort", 4: "uint", 8: "uint2", 16: "uint4"}
STRIDES = range(1, 34)
SOURCE = """
__kernel __attribute__((reqd_work_group_size(256, 1, 1))) void k(__global {element} *out)
{{
    __local {element} tile[{count}];
    *out = tile[get_local_id(0) % {lanes} * {stride} % {count}];
}}"""


def main() -> None:
    queue = profiling_queue()
    target = cltrans.Target.of(queue.device)
    print(target.name)
    for size, element in ELEMENTS.items():
        reads, errors = StridedReads(queue, target.simd_width, size), {}
        fastest = reads.seconds(1)
        for stride in STRIDES:
            words = {"element": element, "count": (16 << 10) // size, "lanes": target.simd_width}
            result = cltrans.transform(
                SOURCE.format(stride=stride, **words), ["pad"], target=target
            )
            if result.remarks[0].details is None:
                raise SystemExit(result.remarks[0].message)
            predicted = result.remarks[0].details.accesses[0].before
            measured = reads.seconds(stride) / fastest
            errors[stride] = abs(predicted / measured - 1), predicted, measured
        worst = max(errors, key=errors.get)
        error, predicted, measured = errors[worst]
        print(
            f"{size:2} bytes: at most {error:.1%} off, at stride {worst} "
            f"(predicted {predicted:.2f}, measured {measured:.2f})"
        )


if __name__ == "__main__":
    main()
