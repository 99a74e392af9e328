/* luajit-embedder CODE: runs the code in two Lua states, one after the other, on each of four
 * threads. It does not link jittop. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include <lauxlib.h>
#include <lualib.h>

enum { THREADS = 4, STATES_A_THREAD = 2 };

static void *run_states(void *code)
{
    for (int i = 0; i < STATES_A_THREAD; i++) {
        lua_State *lua = luaL_newstate();
        luaL_openlibs(lua);
        if (luaL_dostring(lua, code)) {
            fprintf(stderr, "%s\n", lua_tostring(lua, -1));
            exit(EXIT_FAILURE);
        }
        lua_close(lua);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t threads[THREADS];
    if (argc != 2)
        return EXIT_FAILURE;
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, run_states, argv[1]);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return EXIT_SUCCESS;
}
