/* The driver's calls on streams. */
#ifndef TEST_MOCK_WORK_H
#define TEST_MOCK_WORK_H

#include "mock.h"

void mock_install_work(driver_functions *driver);

#endif
