# shellcheck shell=bash disable=SC2016,SC2154,SC2317  # The jobs expand and call things; submit sets $id.
# What differential_test.py runs on Slurm and on Muster, each function in a folder of its own. Both
# have the nodes n1 and n2, with 8 CPUs each. A name that begins with `alone_` has them to itself,
# and one with `differs_` has a comment with words that the manual says of the difference.

alone_sinfo() { sinfo && sinfo -s && sinfo -N && sinfo -o %P && sinfo -a -o '%P %G %l %p %c %m %C'; }

# Submitting.
same_the_answer_of_sbatch() { sbatch --wrap true -o /dev/null; }
same_parsable() { sbatch --parsable --wrap true -o /dev/null; }
same_quiet() { sbatch -Q --wrap true -o /dev/null; }
same_both_streams_in_the_default_file() { run --wrap 'echo out; echo err >&2; echo out'; }
same_script_with_arguments() { script 'printf "[%s]" "$@"' && run job.sh 'a b' '' '{}' --hold '$HOME'; }
same_script_on_stdin() { script 'echo on' && run <job.sh && field JobName; }
same_script_from_dev_stdin() { script 'echo piped' && run /dev/stdin < <(cat job.sh); }
same_script_is_copied() { script 'echo first' && submit -H job.sh && rm job.sh && scontrol release "$id" && ended; }
same_script_runs_itself() { script '[[ $1 ]] && echo inner || "$0" again' && run job.sh; }
same_python_script() { printf '#!/usr/bin/env python3\n#SBATCH -o out\nprint(__name__)\n' >job.py && run job.py; }
same_option_of_the_interpreter() { printf '#!/bin/bash -e\nfalse\necho on\n' >job.sh && run job.sh && field ExitCode; }
same_directives_with_quotes() { script '#SBATCH -J "a b" -o "x y" # why' '#SBATCH --error=e\#' 'echo "$SLURM_JOB_NAME"' && run job.sh; }
same_directives_end_at_a_command() { script '' '# text' '#SBATCH -o one' true '#SBATCH -o two' && run job.sh; }
same_directives_that_are_comments() { script '##SBATCH -o one' '# SBATCH -o two' ' #SBATCH -o three' '#sbatch -o four' && run job.sh; }
same_the_last_directive_wins() { script '#SBATCH -o one' '#SBATCH -o two' && run job.sh; }
same_command_line_over_variable_over_script() {
  script '#SBATCH -J script -o script -t 3' 'echo $SLURM_JOB_NAME'
  SBATCH_JOB_NAME=variable SBATCH_TIMELIMIT=4 run -t 5 job.sh && field TimeLimit
}
same_options_cut_short() { run --job=x --out o --cpus-per-t=2 --wrap 'echo $SLURM_JOB_NAME $SLURM_CPUS_PER_TASK'; }
same_letters_with_their_values() { submit -HJx -oo -c2 --wrap true && field JobName Reason NumCPUs && scancel "$id"; }
same_options_without_effect() { run --mail-type=END --mail-user=a@example.org --hint=nomultithread --wckey=k -s --wrap 'echo on'; }
same_chdir() { mkdir below && run -D below --wrap 'pwd; echo $SLURM_SUBMIT_DIR'; }
same_input() { echo given >in && run -i in --wrap cat; }
same_no_input() { echo given | run --wrap cat; }
same_umask_and_limits() { umask 077 && ulimit -Sn 500 && run --wrap 'umask; ulimit -Sn'; }
same_exported_function() { module() { echo "module $*"; } && export -f module && script 'module load' && run job.sh; }
same_leftovers_fail_nothing() { run --wrap 'sleep 100 &' && field JobState; }
same_output_as_it_is_written() { submit -o out --wrap 'echo early; sleep 100' && await grep early out && running && field JobState && scancel "$id" && ended && rm out; }

# Output files.
same_error_file() { run -o out -e err --wrap 'echo 1; echo 2 >&2'; }
same_one_file_for_both() { run -o log -e log --wrap 'echo 1; echo 2 >&2; echo 3'; }
same_truncate() { echo old >out && run -o out --wrap 'echo new'; }
same_append() { echo old >out && run -o out --open-mode=append --wrap 'echo new'; }
same_patterns() { run -J name -o '%x-%u-%j-%A-%t-%n-%%-%3t-%q' --wrap true; }
same_index_outside_an_array() { run -o 'a%a' --wrap true; }
same_backslash_ends_patterns() { run -o 'a\\%j' -e 'b\%j' --wrap true; }
same_a_name_stays_text() { run -J '$(touch bad);`touch bad`' -o '%x' --wrap 'echo "$SLURM_JOB_NAME"'; }
same_missing_folder() { run -o missing/out --wrap 'touch ran' && field JobState; }

# Variables.
same_variables() { script variables && run job.sh; }
same_variables_of_needs() { script variables && run -N1 -n2 -c2 --mem 100 -t 5 job.sh; }
same_variables_per_cpu() { script variables && run --ntasks-per-node 2 --mem-per-cpu 10M --open-mode=append job.sh; }
same_variables_of_an_array() { script variables && run -a 2-6:2 job.sh; }
same_variables_on_two_nodes() { script variables && run -N2 --ntasks-per-node 2 job.sh; }
alone_variables_of_a_whole_node() { script variables && run --exclusive job.sh; }
same_variables_of_a_step() { script 'srun -o %t bash -c variables' && run -N1 -n2 job.sh; }
same_variables_of_a_step_on_two_nodes() { script 'srun -o %t bash -c variables' && run -N2 --ntasks-per-node 2 job.sh; }
same_export_all() { A=1 run --export=ALL,B=2 --wrap 'echo $A $B'; }
same_export_none() { A=1 run --export=NONE --wrap 'echo "[$A]" $SLURM_EXPORT_ENV'; }
same_export_some() { A=1 B=2 run --export=A,C=3 --wrap 'echo $A "[$B]" $C'; }
same_job_from_a_job() { run -a 7 -o /dev/null --wrap 'sbatch -W -o inner --wrap "echo \$SLURM_JOB_NAME"'; }

# Arrays.
same_array_files() { run -a 0,3-4 --wrap 'echo $SLURM_ARRAY_TASK_ID'; }
same_array_of_one() { run -a 5 -o '%A_%3a' --wrap 'echo $SLURM_ARRAY_TASK_COUNT'; }
same_each_element_has_an_id() { run -a 1-3 -o 'log%j' --wrap 'echo $((SLURM_JOB_ID > 0))' && cat log* && rm log*; }
same_waiting_array() { submit -H -a 1-9,12%2 --wrap true && squeue -j "$id" && squeue -hr -j "$id" -o %i,%K && scancel "$id"; }
same_array_at_its_limit() {
  submit -a 1-5%2 -o /dev/null --wrap 'sleep 100' && running "${id}_1" && running "${id}_2"
  squeue -h -j "$id" -o '%i %t' -S t,i && scancel "$id"
}
same_cancel_elements() { submit -H -a 1-9 --wrap true && scancel "${id}_3" "${id}_[5-6]" && squeue -h -j "$id" -o %i && scancel "$id"; }

# Ends.
same_exit_code() { run -o /dev/null --wrap 'exit 3' && field JobState Reason ExitCode; }
same_ended_by_a_signal() { run -o /dev/null --wrap 'kill -9 $$' && field JobState ExitCode; }
same_wait() { sbatch -W -o /dev/null --wrap 'exit 7'; }
same_wait_for_a_signal() { sbatch -W -o /dev/null --wrap 'kill $$'; }
same_cancel_a_running_job() { submit -o /dev/null --wrap 'touch up; exec sleep 100' && await test -e up && scancel "$id" && ended && field JobState ExitCode; }
same_cancel_a_waiting_job() { submit -H --wrap true && scancel "$id" && field JobState ExitCode; }
same_cancel_by_name() { submit -H -J doomed --wrap true && scancel --name doomed && field JobState; }
same_a_name_with_a_comma() { submit -H -J train --wrap true && scancel -n train,seed=1 && field JobState && scancel "$id"; }
same_cancel_by_state() { submit -H -J waits --wrap true && scancel -n waits -t R && field JobState && scancel -u "$USER" -n waits -t PD && field JobState; }
same_cancel_what_is_not_there() { scancel 1999; }
same_cancel_nothing() { scancel; }
same_signal_to_the_script() {
  script 'trap "echo warned; exit" USR1' 'touch up; sleep 100 & wait' && submit job.sh
  await test -e up && running && scancel -b -s USR1 "$id" && ended
}
same_signal_to_the_steps() {
  script "srun bash -c 'trap \"echo warned; exit\" USR2; touch up; sleep 100 & wait'" 'echo on' && submit job.sh
  await test -e up && running && scancel "$id" --signal USR2 && ended
}

# Order.
same_hold_and_release() { submit -H --wrap 'echo on' && field Reason && scontrol release "$id" && ended; }
same_hold_later() { submit -b now+1hour --wrap true && field Reason && scontrol uhold "$id" && field Reason && scancel "$id"; }
same_begin() { submit -b "$(($(date +%Y) + 2))-03-01T08:00" --wrap true && field EligibleTime && scontrol update JobId="$id" StartTime=now && ended; }
same_afterok() {
  submit -H -o one --wrap 'echo 1 >>order' && first=$id && submit -d "afterok:$first" -o two --wrap 'echo 2 >>order'
  field Reason && scontrol release "$first" && ended
}
same_afterany() { submit -o one --wrap false && run -d "afterany:$id" -o two --wrap 'echo on'; }
same_afternotok() { submit -o one --wrap false && run --dependency="afternotok:$id" -o two --wrap 'echo on'; }
same_aftercorr() { submit -a 1-2 -o a%a --wrap 'echo done' && run -a 1-2 -d "aftercorr:$id" -o b%a --wrap 'cat a$SLURM_ARRAY_TASK_ID'; }
same_singleton() {
  submit -H -J single -o one --wrap 'echo 1 >>order' && first=$id && submit -J single -d singleton -o two --wrap 'echo 2 >>order'
  scontrol release "$first" && ended
}
same_update() {
  submit -H -t 10 --wrap true && scontrol update jobid="$id" TimeLimit=+5 Comment=why MinMemoryNode=300
  field TimeLimit Comment MinMemoryNode && scancel "$id"
}
same_time_limits() {
  for limit in 90 0:30 1:00:01 2-3 1-2:3 1-2:3:4 UNLIMITED; do submit -H -t $limit --wrap true && squeue -h -j "$id" -o %l && scancel "$id"; done
}
same_memory_sizes() {
  for size in 300 2G 512MB 2g 2048K 0; do submit -H --mem=$size --wrap true && squeue -h -j "$id" -o %m && scancel "$id"; done
}

# Listings.
same_squeue() { submit -H -J longer_than_8 --wrap true && squeue -j "$id" && squeue -l -j "$id" | tail -n +2 && scancel "$id"; }
same_squeue_fields() {
  submit -H -J x -c2 --mem 200 -t 1-2 --comment why --wrap true
  squeue -j "$id" -o '%i|%A|%F|%K|%j|%T|%t|%M|%l|%L|%D|%C|%c|%m|%N|%R|%r|%P|%u|%k|%S|%e|%Z|%b|%E|%f|%B|%n|%x' && scancel "$id"
}
same_squeue_widths() { submit -H -J name --wrap true && squeue -j "$id" -o 'a %6j|%.6j|%2j|%.2t' && scancel "$id"; }
same_squeue_by_names() { submit -H --wrap true && squeue -j "$id" -O JobArrayID,StateCompact,Reason,name:3,UserName:,Partition:.5x && scancel "$id"; }
same_squeue_filters() {
  submit -H -J sought --wrap true
  squeue -h -u "$USER" -n sought -o %i && squeue -h --me --name=sought --states=R,S,CG,RS,SI,SO,ST && squeue -h -n sought -t pd -p all -o %t
  scancel "$id"
}
same_squeue_after_the_end() { run -J over -o /dev/null --wrap false && squeue -h -n over && squeue -h -t all -n over -o '%i %T %R'; }
same_squeue_of_an_unknown_job() { squeue -j 1999; }
same_squeue_of_a_bad_state() { squeue -t foo; }
same_show_job() {
  submit -H -J x -n2 -N1 -c2 -t 5 -o out-%j -e err --wrap true
  field JobId JobName JobState Requeue Restarts ExitCode RunTime TimeLimit Partition NumCPUs NumTasks CPUs/Task WorkDir StdIn StdOut StdErr
  scancel "$id"
}
same_show_an_unknown_job() { scontrol show job 1999; }
same_hostnames() { scontrol show hostnames 'a[08-10,3],b' && scontrol show hostlist a1,a2,a3,b07,b08,c; }
same_hostnames_in_a_job() { run -N2 --wrap 'scontrol show hostnames'; }
same_sacct() { submit -J x -o /dev/null --wrap 'exit 3' && accounted && sacct -j "$id" -o JobID,JobName,Partition,AllocCPUS,State,ExitCode; }
same_sacct_parsable() {
  submit -t 5 --mem 200 --comment why -o /dev/null --wrap true && accounted
  sacct -P -j "$id" --format=jobid,jobidraw,state,exitcode,timelimit,nnodes,ncpus,reqmem,user,comment,ntasks,workdir && sacct -pnX -j "$id" -o jobid,state
}
same_sacct_widths() { submit -J a_long_job_name -o /dev/null --wrap true && accounted && sacct -X --job "$id" -o jobname,state%-12,user && sacct -nX -j "$id" -o jobname%20; }
same_sacct_by_name() { submit -J named -o /dev/null --wrap true && accounted && sacct -X -P -n --name named -S now-1hour -E now+1hour -o JobIdRaw,State && sacct -b -j "$id"; }
same_sacct_of_several_jobs() {
  submit -o /dev/null --wrap true && accounted && first=$id && submit -o /dev/null --wrap false && accounted
  sacct -X -o JobID,State --parsable2 -j "$first" -j "$id"
}
same_sacct_of_an_unknown_job() { sacct -j 1999; }
same_sacct_of_a_bad_field() { sacct -o foo; }

# Steps.
same_a_step_for_each_task() { run -N1 -n3 --wrap 'srun -l sh -c "echo \$SLURM_PROCID of \$SLURM_NTASKS" | sort'; }
same_steps_on_two_nodes() { run -N2 --ntasks-per-node 2 --wrap 'srun sh -c "echo \$SLURM_PROCID \$SLURM_NODEID \$SLURM_LOCALID" | sort'; }
same_a_smaller_step() { run -N2 -n4 --wrap 'srun -N1 -n1 printenv SLURM_NTASKS; srun -N2 -n2 printenv SLURM_NODEID | sort'; }
same_fewer_tasks_than_a_node_may_have() { run -N1 -n2 --ntasks-per-node 4 -e /dev/null --wrap 'srun printenv SLURM_NTASKS'; }
same_steps_are_counted() { run --wrap 'srun printenv SLURM_STEP_ID; srun -n1 --cpu-bind=q printenv SLURM_STEP_ID 2>/dev/null'; }
same_the_highest_exit_code() { run -N1 -n3 -e /dev/null --wrap 'srun sh -c "exit \$SLURM_PROCID"; echo $?'; }
same_a_step_that_is_too_large() { run -N1 -n2 -e /dev/null --wrap 'srun -n3 true; echo $?'; }
same_stdin_of_a_step() { run -N1 -n2 --wrap 'echo both | srun cat; echo "echo one" | srun -n1 sh -s'; }
same_files_of_a_step() { run -N1 -n2 --wrap 'srun --unbuffered --output %j_%t.out --error %j_%t.err sh -c "echo \$SLURM_PROCID; echo e >&2"'; }
same_steps_take_turns() { run -e /dev/null --wrap 'for i in 1 2; do srun --exclusive -n1 sh -c "mkdir mine && sleep 0.2 && rmdir mine && echo alone" & done; wait'; }
same_a_program_of_the_folder() { printf '#!/bin/sh\necho here\n' >local && chmod +x local && run --wrap 'srun local'; }
same_srun_by_itself() { srun sh -c 'echo $SLURM_JOB_NAME; echo err >&2; exit 5'; }
same_srun_passes_stdin() { seq 100000 | srun wc -l; }
same_srun_on_two_nodes() { echo both | srun -N2 -l cat | sort; }
same_srun_ended_by_a_signal() { srun sh -c 'kill $$'; }

# Mistakes.
same_unknown_option() { sbatch --foo --wrap true; }
same_bad_time() { sbatch -t soon --wrap true; }
same_bad_directive() { script '#SBATCH --foo' && sbatch job.sh; }
same_missing_script() { sbatch missing.sh; }
same_empty_script() { sbatch </dev/null; }
same_no_interpreter() { echo 'echo on' >job.sh && sbatch job.sh; }
same_dos_line_breaks() { printf '#!/bin/sh\r\necho on\r\n' >job.sh && sbatch job.sh; }
same_unknown_feature() { sbatch -C fast --wrap true; }
same_hold_an_unknown_job() { scontrol hold 1999; }
same_unknown_update() { submit -H --wrap true && scontrol update jobid="$id" foo=1 || echo refused; scancel "$id"; }

# A job whose dependency has failed is cancelled
differs_a_dependency_that_fails() { run -o /dev/null --wrap false && submit -d "afterok:$id" --wrap true; field JobState; scancel "$id"; }
# A partition that no tasktracker has
differs_an_unknown_partition() { run -p nowhere --wrap true; }
# is accepted with a warning, and waits
differs_more_than_any_node_has() { submit -c 99 --wrap true && scancel "$id"; }
# A dependency on a job that does not exist
differs_an_unknown_dependency() { run -d afterok:1999 --wrap true; }
# after:
differs_after_a_start() { submit -o /dev/null --wrap true && run -d "after:$id" --wrap true; }
# Each node gets as many CPUs as the fullest
differs_uneven_tasks() { run -N2 -n3 --wrap 'echo $SLURM_JOB_CPUS_PER_NODE'; }
# A program that is not found
differs_a_missing_program() { srun missing; }
# Steps have no rows
differs_rows_of_steps() { submit -o /dev/null --wrap 'srun true' && accounted && sacct -nP -j "$id" -o jobid; }
# The thread variables
differs_thread_variables() { run -c2 --wrap 'echo "[$OMP_NUM_THREADS]"'; }
