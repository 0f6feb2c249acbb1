// What is left is the time that the board takes to start.
int main(void) { return 0; }
