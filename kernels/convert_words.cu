// Any layout of deeper samples. A kernel's number is how many pixels across share a chroma sample.
#include "any_layout.cuh"

ANY_LAYOUT_KERNEL(words_1, u16, 0)
ANY_LAYOUT_KERNEL(words_2, u16, 1)
ANY_LAYOUT_KERNEL(words_4, u16, 2)
ANY_LAYOUT_KERNEL(packed_words, u32, 0)
ANY_LAYOUT_KERNEL(v210, u32, 1, true)
