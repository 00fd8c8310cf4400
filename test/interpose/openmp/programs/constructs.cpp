// The same program as C++.
#include "constructs.c"
