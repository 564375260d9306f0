from grader.kit.command import main

main()
