"""A script that prints the platforms of the loader that it is given, one to a line."""

import ctypes
import sys

_MOST, _VERSION, _NAME = 32, 0x0901, 0x0902


def main(path: str) -> None:
    loader, platforms = ctypes.CDLL(path), (ctypes.c_void_p * _MOST)()
    loader.clGetPlatformIDs(_MOST, platforms, None)
    for platform in filter(None, platforms):
        answers = [ctypes.create_string_buffer(1024) for _ in range(2)]
        for question, answer in zip((_NAME, _VERSION), answers, strict=True):
            room = ctypes.c_size_t(len(answer))
            loader.clGetPlatformInfo(ctypes.c_void_p(platform), question, room, answer, None)
        print("platform", *(each.value for each in answers))


if __name__ == "__main__":
    main(sys.argv[1])
