/* Users' buffers that are made symmetric. */
#ifndef SHMEMI_HEAP_SYMMETRIC_BUFFERS_H
#define SHMEMI_HEAP_SYMMETRIC_BUFFERS_H

/* When the device heap closes, which unmaps them. */
void shmemi_forget_symmetric_buffers(void);

#endif
