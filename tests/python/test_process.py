"""How the package lives in a process: threads, signals, forks, memory and the end."""

import shutil

import pytest

# It holds tiles of the runtime, and can be checked.
FACTORS = """
        from arrays import lattice
        matrix = lattice(24, 3)
        factors = triga.factorize(matrix)
        def check():
            assert np.allclose(matrix @ factors(np.ones(24**3)), 1)
"""


def test_threads_take_turns_and_an_endless_call_blocks_neither_python_nor_the_exit(script):
    script("""
        import threading
        from concurrent.futures import ThreadPoolExecutor
        from arrays import lattice
        def work(scale):
            factors = triga.factorize(scale * lattice(10))
            square = triga.gemm(np.full((30, 30), scale), np.full((30, 30), scale))
            product = scale * lattice(10) @ factors(np.ones(100))
            return np.allclose(product, 1) and (square == 30 * scale**2).all()
        with ThreadPoolExecutor(6) as pool:
            assert all(pool.map(work, range(1, 40)))

        endless = threading.Thread(target=triga.advect, args=(np.ones(9999), 0.1, 10**12), daemon=True)
        endless.start()
        start = time.process_time()
        while time.process_time() < start + 0.5:
            time.sleep(0.01)
        assert endless.is_alive()
    """)


def test_ctrl_c_stops_every_solver_and_leaves_all_usable(script):
    script(
        FACTORS
        + """
        import signal, threading
        def press_once_busy():
            start = time.process_time()
            while time.process_time() < start + 0.4:
                time.sleep(0.01)
            os.kill(os.getpid(), signal.SIGINT)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        huge, cube = np.broadcast_to(1.0, (2000, 10**8)), lattice(48, 3, 0.1)
        for endless in (
            lambda: triga.mdp.solve(np.full((2, 64, 64), 1 / 64), np.ones(64), horizon=10**12),
            lambda: triga.gemm(huge, huge.T),
            lambda: triga.advect(np.ones((99, 99)), [0.1, 0.1], 10**12),
            lambda: triga.hydro("sod", zones=(10**5, 1, 1)),
            lambda: [triga.factorize(cube) for _ in iter(int, 1)],
            lambda: [check() for _ in iter(int, 1)],
        ):
            threading.Thread(target=press_once_busy).start()
            try:
                endless()
                sys.exit("it was not interrupted")
            except KeyboardInterrupt:
                check()

        psi = np.random.default_rng(0).random(9999)
        threading.Thread(target=press_once_busy).start()
        try:
            triga.advect(psi, 1, 10**12, iterations=1, checkpoint="saved")
        except KeyboardInterrupt:
            assert os.listdir("saved")
        try:
            triga.advect(psi, 1, 0, iterations=1, checkpoint="saved")
            sys.exit("nothing was saved")
        except triga.InputError as error:
            assert "step" in str(error), error
    """
    )


def test_factors_outlive_a_failed_task_and_other_options(script):
    script(
        FACTORS
        + """
        try:
            triga.gemm([[1e300]], [[1]], out=np.zeros((1, 1), np.float32))
            sys.exit("no task failed")
        except triga.InputError as error:
            assert "single precision" in str(error)
        check()
        psi = np.random.default_rng(0).random((20, 20))
        results = [
            triga.advect(psi, [0.2, -0.1], 3, **options).psi
            for options in ({"devices": "cpu", "cpus": 1}, {"devices": ["opencl"]}, {"sched": "dmdas"})
        ]
        assert all(np.array_equal(result, results[0]) for result in results)
        check()
    """
    )


def test_idle_workers_never_wake_and_end_with_the_last_factors(script):
    script(
        """
        from pathlib import Path
        def threads():
            return set(Path("/proc/self/task").iterdir())
        def activity(tasks):
            lines = (line for task in tasks for line in (task / "status").read_text().splitlines())
            return [line for line in lines if "ctxt_switches" in line or line.startswith("State")]
        def eventually(holds):
            assert any(holds() or time.sleep(0.1) for _ in range(600))
        def is_still():
            first = activity(ours)
            time.sleep(0.3)
            return activity(ours) == first and "running" not in str(first)
        import scipy.linalg
        before = threads()
    """
        + FACTORS
        + """
        ours = threads() - before
        assert len(ours) > 1
        eventually(is_still)
        check()
        eventually(is_still)
        del factors
        eventually(lambda: len(threads() - before) == 1)
    """
    )


def test_the_environment_and_a_shared_openblas_are_left_as_they_were(script):
    script("""
        import ctypes, subprocess
        from arrays import lattice
        blas = ctypes.CDLL("libopenblas.so.0")
        blas.openblas_set_num_threads(2)
        def state():
            variables = sorted(subprocess.check_output(["env", "-0"]).split(b"\\0"))
            return variables, blas.openblas_get_num_threads(), os.sched_getaffinity(0)
        before = state()
        factors = triga.factorize(lattice(30), devices="cpu")
        assert state() == before, set(state()[0]) ^ set(before[0])
    """)


def test_forked_children_use_their_parents_factors(script):
    script(
        FACTORS
        + """
        import multiprocessing, threading, warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        def work(scale):
            check()
            return triga.gemm([scale], [2])
        with multiprocessing.get_context("fork").Pool(2) as pool:
            assert pool.map(work, [1, 2]) == [2, 4]
        check()

        threading.Thread(target=triga.advect, args=(np.ones(9999), 0.1, 10**12), daemon=True).start()
        start = time.process_time()
        while time.process_time() < start + 0.3:
            time.sleep(0.01)
        if os.fork() == 0:
            try:
                check()
            except triga.Error as error:
                sys.exit(0 if "forked during" in str(error) else 1)
            sys.exit(1)
        assert os.wait()[1] == 0
    """
    )


def test_an_exit_handler_can_still_call(script):
    code = "import atexit; atexit.register(lambda: print(lu([4]))); import triga; lu = triga.factorize([[2]])"
    assert script(f"os.execv(sys.executable, [sys.executable, '-c', {code!r}])") == "[2.]\n"


@pytest.mark.skipif(not shutil.which("mpirun"), reason="there is no mpirun")
def test_under_mpirun_each_process_solves_its_own_problem(script):
    printed = script(
        """
        rank = int(os.environ["OMPI_COMM_WORLD_RANK"])
        for _ in range(1 + rank):
            values = triga.mdp.solve(np.eye(3 + rank), np.ones(3 + rank), horizon=2).values
        sys.stdout.write(f"{values.sum()} ")
        """,
        launcher=["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", "2"],
    )
    assert sorted(printed.split()) == ["6.0", "8.0"]


def test_inputs_are_not_copied_whole(script):
    script("""
        def peak():
            return int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) * 1024
        triga.configure(memory="16M")
        triga.gemm(np.ones((300, 300)), np.ones((300, 300)))
        P = np.broadcast_to(1 / 4000, (4000, 4000))
        before = peak()
        assert np.allclose(triga.gemm(P, np.ones(4000)), 1)
        assert np.allclose(triga.mdp.solve([P], np.ones(4000), horizon=1).values, 1)
        assert peak() - before < P.nbytes / 2
    """)
