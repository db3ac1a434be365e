/* Causeway's version. The build reads it from here. */
#ifndef SHMEMI_VERSION_H
#define SHMEMI_VERSION_H

#define SHMEMI_VERSION_STRING "0.1.0"

#endif
