import resource

from core.call_stack import in_one_chunk

DEPTH = 500
TIMES = 200


def descend(depth):
    return depth and descend(depth - 1)


def test_deep_calls_ask_the_system_for_no_new_memory():
    @in_one_chunk
    def page_faults(times):
        before = resource.getrusage(resource.RUSAGE_THREAD).ru_minflt
        for _ in range(times):
            descend(DEPTH)
        return resource.getrusage(resource.RUSAGE_THREAD).ru_minflt - before

    assert page_faults(times=TIMES) < TIMES
