#include "exchange.hpp"

bool gpu_is_present()
{
    return false;
}

std::unique_ptr<Backend> gpu_backend()
{
    fail("this program was built without CUDA");
}
