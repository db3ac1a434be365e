/* The driver's calls on memory. A chunk is a memory file, which ends with the number of its GPU. */
#ifndef TEST_MOCK_MEMORY_H
#define TEST_MOCK_MEMORY_H

#include "mock.h"

void mock_install_memory(driver_functions *driver);
bool mock_is_pageable(const void *address);
bool mock_is_on_gpu(const void *address);

#endif
