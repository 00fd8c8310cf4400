! Regions, barriers, tasks and locks a known number of times, on two threads.
program constructs
  use omp_lib
  implicit none
  integer :: round, i, total
  integer(omp_lock_kind) :: lock

  total = 0
  call omp_init_lock(lock)
  do round = 1, 4
    !$omp parallel num_threads(2) private(i) ! region
    !$omp do schedule(dynamic)
    do i = 1, 10
      call omp_set_lock(lock)
      total = total + i
      call omp_unset_lock(lock)
    end do
    !$omp end do
    !$omp barrier
    do i = 1, 3
      !$omp task
      !$omp critical
      total = total + 1
      !$omp end critical
      !$omp end task
    end do
    !$omp end parallel
  end do
  print '(i0)', total
end program
