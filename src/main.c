#include <stdio.h>

int main(void)
{
    return puts("batchproof " BATCHPROOF_VERSION) < 0;
}
