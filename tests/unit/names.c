#include "tui/model/names.h"

#include "tests/unit/unit.h"

#define IS_CALLED(vm_name, command_line, expected)                                                 \
    assert_string_equal(                                                                           \
        process_name(&(struct process){.vm = (vm_name), .command = (command_line)}).text,          \
        expected)

TEST(a_vm_goes_by_its_script)
{
    IS_CALLED("LuaJIT 2.1", "luajit -O3 /usr/bin/luacheck src", "luacheck");
    IS_CALLED("Ruby 3.4", "ruby --yjit bin/rails server", "rails");
    IS_CALLED("Ruby 3.4", "/usr/bin/ruby3.4 -I lib -r json app.rb", "app.rb");
    IS_CALLED("Node 22", "node /srv/shop/index.js", "shop/index.js");
    IS_CALLED("LuaJIT 2.1", "luajit -e print(1.5)", "luajit");
}

TEST(another_program_keeps_its_own_name)
{
    IS_CALLED("LuaJIT 2.1", "nvim -u /home/me/nvim/init.lua", "nvim nvim/init.lua");
    IS_CALLED("HotSpot 21", "java -jar /srv/shop.jar", "java shop.jar");
    IS_CALLED("HotSpot 21", "java -cp . shop.Main", "java shop.Main");
}

TEST(a_server_goes_by_its_title)
{
    IS_CALLED("LuaJIT 2.1", "nginx: worker process", "nginx worker");
    IS_CALLED("Ruby 3.4", "puma 5.6.5 (tcp://0.0.0.0:9292) [shop]", "puma");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_vm_goes_by_its_script),
        cmocka_unit_test(another_program_keeps_its_own_name),
        cmocka_unit_test(a_server_goes_by_its_title),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
