#include "tests/support/dice.h"

/* The high bits of the linear congruential generator of MMIX. */
double dice_real(Dice *dice)
{
    dice->state = dice->state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (double)(dice->state >> 11) / (double)(UINT64_C(1) << 53);
}

size_t dice_below(Dice *dice, size_t limit)
{
    return (size_t)(dice_real(dice) * (double)limit);
}
