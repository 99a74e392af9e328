#include "agent/adapters/luajit/objects/origins.h"

#include "tests/unit/unit.h"

static const char *name_of(const char *source, unsigned first, unsigned last,
                           const char *parameters)
{
    static char name[ORIGIN_NAME_SIZE];
    return luajit_name_in_source(source, (struct definition){first, last, parameters}, name) ? name
                                                                                             : "";
}

static void a_function_has_the_name_that_it_is_defined_with(void **state)
{
    (void)state;
    assert_string_equal(name_of("local function f(a, b) end", 1, 1, "a,b,"), "f");
    assert_string_equal(name_of("function M.a.b (...)\nend", 1, 2, ""), "M.a.b");
    assert_string_equal(name_of("function Cart:add(item) end", 1, 1, "self,item,"), "Cart:add");
    assert_string_equal(name_of("t = { x = 1, run = function() end }", 1, 1, ""), "run");
    assert_string_equal(name_of("M.run=function(a,\n b) -- function\nend", 1, 3, "a,b,"), "M.run");
    assert_string_equal(name_of("function f(x) return x == 'function' end", 1, 1, "x,"), "f");
    assert_string_equal(name_of("function f(n) return function(v) end end", 1, 1, "n,"), "f");
}

static void lines_are_counted_as_luajit_counts_them(void **state)
{
    (void)state;
    assert_string_equal(name_of("\r\n\n\r\r\r\n\nfunction f()\rend", 6, 7, ""), "f");
}

static void a_name_that_could_be_wrong_is_not_given(void **state)
{
    (void)state;
    assert_string_equal(name_of("sort(t, function() end)", 1, 1, ""), "");
    assert_string_equal(name_of("function f() return function() end end", 1, 1, ""), "");
    assert_string_equal(name_of("local a, b = function() end", 1, 1, ""), "");
    assert_string_equal(name_of("t[1].b = function() end", 1, 1, ""), "");
    assert_string_equal(name_of("if x == function() end", 1, 1, ""), "");
}

static void a_source_that_was_edited_gives_no_name(void **state)
{
    (void)state;
    assert_string_equal(name_of("function f(a) end", 1, 1, "b,"), "");
    assert_string_equal(name_of("function f(a) end", 1, 1, "a,b,"), "");
    assert_string_equal(name_of("function f()\nreturn\nend", 1, 2, ""), "");
    assert_string_equal(name_of("function f() end", 9, 9, ""), "");
}

static void a_file_has_the_package_that_it_was_installed_with(void **state)
{
    static const char *const files[][2] = {
        {"/usr/share/lua/5.1/pl/utils.lua", "pl"},
        {"/home/ada/app/lua_modules/share/lua/5.1/argparse.lua", "argparse"},
        {"/usr/local/openresty/lualib/resty/redis.lua", "resty.redis"},
        {"/usr/share/luajit-2.1/jit/dump.lua", "jit"},
        {"/usr/share/nvim/runtime/lua/vim/lsp.lua", "nvim"},
        {"vim/shared.lua", "nvim"},
        {"/home/ada/.local/share/nvim/lazy/oil.nvim/lua/oil/init.lua", "oil.nvim"},
        {"/home/ada/.local/share/nvim/site/pack/all/start/leap/lua/leap.lua", "leap"},
        {"/home/ada/.config/nvim/lua/keys.lua", NULL},
        {"/srv/app/lib/cart.lua", NULL},
    };
    (void)state;
    for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
        char package[ORIGIN_NAME_SIZE];
        assert_int_equal(luajit_package_of(files[i][0], package), files[i][1] != NULL);
        if (files[i][1])
            assert_string_equal(package, files[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_function_has_the_name_that_it_is_defined_with),
        cmocka_unit_test(lines_are_counted_as_luajit_counts_them),
        cmocka_unit_test(a_name_that_could_be_wrong_is_not_given),
        cmocka_unit_test(a_source_that_was_edited_gives_no_name),
        cmocka_unit_test(a_file_has_the_package_that_it_was_installed_with),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
