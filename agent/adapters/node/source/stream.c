#include "agent/adapters/node/source/stream.h"

#include "agent/adapters/common/javascript/url.h"

#include <string.h>
#include <unistd.h>

/* No piece but the last may end within a group of four digits, or within an escape. */
static size_t whole_part(const struct text_stream *stream, size_t size)
{
    if (size < STREAM_PIECE || stream->encoding != PERCENTS)
        return size;
    const char *escape = memchr(stream->piece + size - 2, '%', 2);
    return escape ? (size_t)(escape - stream->piece) : size;
}

int stream_refill(struct text_stream *stream)
{
    size_t size = stream->read(stream->data, stream->offset, stream->piece, STREAM_PIECE);
    size = whole_part(stream, size);
    stream->offset += size;
    stream->size = stream->encoding == BASE64     ? url_decode_base64(stream->piece, size)
                   : stream->encoding == PERCENTS ? url_decode_percents(stream->piece, size)
                                                  : size;
    stream->next = stream->size > 0;
    return stream->size > 0 ? (uint8_t)stream->piece[0] : END_OF_TEXT;
}

bool stream_enter_data_url(struct text_stream *stream)
{
    char head[128] = "";
    stream->read(stream->data, 0, head, sizeof head - 1);
    char *comma = url_is_data(head) ? strchr(head, ',') : NULL;
    if (!comma)
        return false;
    *comma = '\0';
    stream->encoding = strstr(head, ";base64") ? BASE64 : PERCENTS;
    stream->offset = (size_t)(comma + 1 - head);
    return true;
}

size_t stream_read_file(void *descriptor, size_t offset, char *bytes, size_t size)
{
    ssize_t count = pread(*(int *)descriptor, bytes, size, (off_t)offset);
    return count > 0 ? (size_t)count : 0;
}
