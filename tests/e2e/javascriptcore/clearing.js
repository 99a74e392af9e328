// For ever makes code, prints how many bytes of it, and clears the statistics.
for (let copy = 0; ; copy++) {
    const work = new Function("x", `return x + ${copy};`);
    for (let round = 0; round < 10000; round++)
        work(round);
    sleepSeconds(0.03);
    print($vm.linkBufferStats().match(/Total: (\d+)/)[1]);
    $vm.clearLinkBufferStats();
}
