#include "harness/worker/protocol.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

typedef union {
    char bytes[CMSG_SPACE(SHARED_TENSORS * sizeof(int))];
    struct cmsghdr header;
} attachment;

bool channel_send(int channel, const void *packet, size_t bytes, const int *descriptors) {
    struct iovec part = {(void *)packet, bytes};
    struct msghdr whole = {.msg_iov = &part, .msg_iovlen = 1};
    attachment attached = {0};
    if (descriptors) {
        attached.header = (struct cmsghdr){.cmsg_len = CMSG_LEN(SHARED_TENSORS * sizeof(int)),
                                           .cmsg_level = SOL_SOCKET,
                                           .cmsg_type = SCM_RIGHTS};
        memcpy(CMSG_DATA(&attached.header), descriptors, SHARED_TENSORS * sizeof(int));
        whole.msg_control = &attached;
        whole.msg_controllen = sizeof attached;
    }
    return TEMP_FAILURE_RETRY(sendmsg(channel, &whole, MSG_NOSIGNAL)) == (ssize_t)bytes;
}

bool channel_receive(int channel, void *packet, size_t bytes, int *descriptors) {
    struct iovec part = {packet, bytes};
    attachment attached = {0};
    struct msghdr whole = {.msg_iov = &part,
                           .msg_iovlen = 1,
                           .msg_control = &attached,
                           .msg_controllen = sizeof attached};
    if (TEMP_FAILURE_RETRY(recvmsg(channel, &whole, MSG_CMSG_CLOEXEC)) != (ssize_t)bytes)
        return false;
    if (descriptors && (whole.msg_flags & MSG_CTRUNC))
        memset(descriptors, -1, SHARED_TENSORS * sizeof(int));
    else if (descriptors)
        memcpy(descriptors, CMSG_DATA(&attached.header), SHARED_TENSORS * sizeof(int));
    return true;
}
