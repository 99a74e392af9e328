#include "tui/exporter/peer.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

union address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

/* Copies the host's address, and returns the port. */
static in_port_t take_apart(const union address *address, void *host)
{
    if (address->any.sa_family == AF_INET) {
        memcpy(host, &address->v4.sin_addr, sizeof address->v4.sin_addr);
        return address->v4.sin_port;
    }
    memcpy(host, &address->v6.sin6_addr, sizeof address->v6.sin6_addr);
    return address->v6.sin6_port;
}

bool peer_user(int connection, uid_t *user)
{
    union address ours = {0}, theirs = {0};
    if (getsockname(connection, &ours.any, &(socklen_t){sizeof ours}) != 0 ||
        getpeername(connection, &theirs.any, &(socklen_t){sizeof theirs}) != 0)
        return false;
    struct {
        struct nlmsghdr header;
        struct inet_diag_req_v2 body;
    } request = {{.nlmsg_len = sizeof request,
                  .nlmsg_type = SOCK_DIAG_BY_FAMILY,
                  .nlmsg_flags = NLM_F_REQUEST},
                 {.sdiag_family = (uint8_t)theirs.any.sa_family,
                  .sdiag_protocol = IPPROTO_TCP,
                  .id.idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}}};
    request.body.id.idiag_sport = take_apart(&theirs, request.body.id.idiag_src);
    request.body.id.idiag_dport = take_apart(&ours, request.body.id.idiag_dst);
    struct {
        struct nlmsghdr header;
        struct inet_diag_msg body;
    } reply = {0};
    int kernel = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    if (kernel < 0)
        return false;
    bool is_answered = send(kernel, &request, sizeof request, 0) == sizeof request &&
                       recv(kernel, &reply, sizeof reply, MSG_DONTWAIT) == sizeof reply;
    close(kernel);
    *user = reply.body.idiag_uid;
    /* The kernel may also answer with a listener on that port, or with a closed socket as root's.
     */
    return is_answered && reply.header.nlmsg_type == SOCK_DIAG_BY_FAMILY &&
           reply.body.idiag_state == TCP_ESTABLISHED && reply.body.idiag_inode != 0;
}
